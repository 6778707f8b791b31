"""What each picture shows, as plain numbers. `render.plots` draws them."""
