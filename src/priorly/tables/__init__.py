"""What comes in: arrays, frames and files, as typed blocks under a schema."""
