"""Long work that loses nothing: atomic files, resumable jobs, the parallel map and progress."""
