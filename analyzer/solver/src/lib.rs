//! Bit-vector terms, and the layers that decide whether they can hold.
