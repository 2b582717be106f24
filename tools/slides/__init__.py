"""A reveal.js deck for each chapter, from its stored notebook. See docs/slides.md."""
