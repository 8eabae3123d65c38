"""The built-in generators and critics, and their faces in the data's units."""
