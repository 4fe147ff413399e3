"""Forecasts of many steps ahead, from a plan and a model."""
