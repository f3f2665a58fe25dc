"""Where frames and parameters come from: bags, videos, folders, files and generated scenes."""
