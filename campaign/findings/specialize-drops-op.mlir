func.func private @say(%x: i32) {
  vector.print %x : i32
  return
}

!Matrix = tensor<1x1xi32>

func.func @test(%a: !Matrix, %c: !Matrix) -> !Matrix {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %a : !Matrix, !Matrix) outs(%c : !Matrix) {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    func.call @say(%x) : (i32) -> ()
    %product = arith.muli %x, %y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> !Matrix
  return %r : !Matrix
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %a = arith.constant dense<3> : !Matrix
  %c = arith.constant dense<0> : !Matrix
  %r = func.call @test(%a, %c) : (!Matrix, !Matrix) -> !Matrix
  %x = tensor.extract %r[%c0, %c0] : !Matrix
  vector.print %x : i32
  return
}
