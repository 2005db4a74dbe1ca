"""Stand-ins for the devices, on real sockets and serial lines, each moving a simulated arm."""
