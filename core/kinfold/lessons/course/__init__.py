"""One lesson per module, each with a `build_lesson` that takes the data and returns a Lesson."""
