//! Properties of whole fits.
