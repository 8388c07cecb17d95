// FORCED: my-quotient-of-quotient
func.func @nested_divisions(%x: index) -> index {
  %third = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%x)
  %r = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%third)
  return %r : index
}

// -----

// FORCED: my-modulus-of-modulus
func.func @remainders(%x: i8) -> index {
  %n = arith.index_cast %x : i8 to index
  %r = affine.apply affine_map<()[s0] -> ((s0 mod 12) mod 4)>()[%n]
  return %r : index
}
