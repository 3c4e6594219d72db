"""The rffid command, a module per subcommand."""
