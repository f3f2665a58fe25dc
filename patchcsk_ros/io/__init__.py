"""Readers and writers: bags, videos, folders, parameter files and runs."""
