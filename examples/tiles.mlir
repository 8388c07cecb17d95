// Six tiles of a size known only at run time. Every tile is full, so the min goes; mlir-opt 22 keeps it.
//   eqopt opt --rules min-max examples/tiles.mlir
func.func private @process(index, index)

func.func @tiles(%size: index) {
  %c0 = arith.constant 0 : index
  %end = affine.apply affine_map<()[s0] -> (s0 * 6)>()[%size]
  scf.for %start = %c0 to %end step %size {
    %count = affine.min affine_map<(d0)[s0, s1] -> (s0, s1 - d0)>(%start)[%size, %end]
    func.call @process(%start, %count) : (index, index) -> ()
  }
  return
}
