"""The file formats that other tools read and write."""
