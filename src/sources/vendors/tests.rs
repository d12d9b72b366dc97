//! Expected readers, worked out from each vendor's rule.
