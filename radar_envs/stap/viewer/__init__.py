"""Pictures of STAP worlds and cubes."""
