"""Where a session lives: its layout, its schemas and its parts."""
