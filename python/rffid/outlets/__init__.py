"""Where events go. Each class here is an `Outlet`."""
