"""Tools that judge, explain and propose features."""
