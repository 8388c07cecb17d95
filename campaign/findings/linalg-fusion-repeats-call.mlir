func.func private @say(%x: i32) {
  vector.print %x : i32
  return
}

!Row = tensor<1xi32>
#each = affine_map<(i) -> (i)>

func.func @test(%a: !Row) -> !Row {
  %said = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%a : !Row) outs(%a : !Row) {
  ^bb0(%x: i32, %out: i32):
    func.call @say(%x) : (i32) -> ()
    linalg.yield %x : i32
  } -> !Row
  %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%said : !Row) outs(%a : !Row) {
  ^bb0(%x: i32, %out: i32):
    %twice = arith.addi %x, %x : i32
    linalg.yield %twice : i32
  } -> !Row
  return %r : !Row
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %a = arith.constant dense<3> : !Row
  %r = func.call @test(%a) : (!Row) -> !Row
  %x = tensor.extract %r[%c0] : !Row
  vector.print %x : i32
  return
}
