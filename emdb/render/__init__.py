"""Results for the terminal. Every string passes through `text.inert` on its way out."""
