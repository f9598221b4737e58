"""How each reply looks on a terminal. Importing a module here registers its layouts."""
