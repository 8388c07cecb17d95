func.func @test(%x: index) -> index {
  %byte = arith.index_cast %x : index to i8
  %back = arith.index_cast %byte : i8 to index
  return %back : index
}

func.func @main() {
  %a0 = arith.constant 257 : index
  %r = func.call @test(%a0) : (index) -> index
  vector.print %r : index
  return
}
