"""Files in, checked frames and arrays out."""
