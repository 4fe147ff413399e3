"""The pictures of an evaluation, and the page that holds them."""
