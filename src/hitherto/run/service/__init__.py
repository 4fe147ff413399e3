"""A `Live` over HTTP. Only `app` and `server` need the extra `serve`."""
