"""Results for the terminal. Every string passes through `serialise.inert` on its way out."""
