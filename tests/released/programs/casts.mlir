// FIRES: my-index-cast-and-back
func.func @only_a_lossless_round_trip_goes(%x: index, %y: i16) -> (index, i16) {
  %short = arith.index_cast %x : index to i16
  %cut = arith.index_cast %short : i16 to index
  %long = arith.index_cast %y : i16 to index
  %same = arith.index_cast %long : index to i16
  return %cut, %same : index, i16
}

// -----

// FIRES: my-high-half-of-product
func.func @test() -> (i64, i8, i32, i64) {
  %most = arith.constant 9223372036854775807 : i64
  %three = arith.constant 3 : i64
  %a = arith.muli %most, %three : i64
  %hundred = arith.constant 100 : i8
  %b = arith.addi %hundred, %hundred : i8
  %minus_seven = arith.constant -7 : i32
  %two = arith.constant 2 : i32
  %c = arith.floordivsi %minus_seven, %two : i32
  %wide = arith.extsi %most : i64 to i128
  %square = arith.muli %wide, %wide : i128
  %shift = arith.constant 64 : i128
  %high = arith.shrui %square, %shift : i128
  %d = arith.trunci %high : i128 to i64
  return %a, %b, %c, %d : i64, i8, i32, i64
}
