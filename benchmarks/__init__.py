"""serflow beside plain implementations of the same work. Run with `make bench` on an idle machine."""
