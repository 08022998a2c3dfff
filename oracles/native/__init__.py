"""Getting, inspecting and running C libraries."""
