func.func @integers(%a: i32, %b: i32, %v: vector<4xi8>, %n: index) -> i32 {
  %wide = arith.constant 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF : i128
  %yes = arith.constant true
  %sum = arith.addi %a, %b overflow<nsw, nuw> : i32
  %quotient = arith.divsi %sum, %b exact {note = "kept"} : i32
  %pair:2 = arith.addui_extended %a, %quotient : i32, i1
  %low, %high = arith.mulsi_extended %pair#0, %b : i32
  %u:2 = arith.mului_extended %low, %high : i32
  %less = arith.cmpi slt, %v, %v : vector<4xi8>
  %lanes = arith.select %less, %v, %v : vector<4xi1>, vector<4xi8>
  %chosen = arith.select %pair#1, %u#0, %u#1 : i32
  %narrow = arith.trunci %a overflow<nuw> : i32 to i7
  %signed = arith.extsi %narrow : i7 to i64
  %unsigned = arith.extui %narrow : i7 to i64
  %i = arith.index_cast %a : i32 to index
  %j = arith.index_castui %n : index to i16
  %eight = index.constant 8
  %no = index.bool.constant false
  %bits = index.sizeof
  %below = index.cmp ult(%i, %eight)
  %k = index.casts %n : index to i32
  %l = index.castu %k : i32 to index
  %poison = ub.poison : i32
  %other = builtin.unrealized_conversion_cast %a, %b : i32, i32 to !other.pair
  return %chosen : i32
}

func.func @floats(%x: f32, %n: i32, %scale: f8E8M0FNU) {
  %nan = arith.constant 0x7FC00001 : f32
  %zero = arith.constant -0.0 : f64
  %tenth = arith.constant 1.000000e-01 : bf16
  %table = arith.constant dense<[[1.5, 0xFF800000], [3.0, 1.0e-45]]> : tensor<2x2xf32>
  %sum = arith.addf %x, %nan fastmath<nnan,reassoc> : f32
  %minus = arith.negf %sum fastmath<fast> : f32
  %unordered = arith.cmpf uno, %x, %x : f32
  %double = arith.extf %x fastmath<none> : f32 to f64
  %half = arith.truncf %x toward_zero : f32 to f16
  %tiny = arith.scaling_truncf %x, %scale : f32, f8E8M0FNU to f4E2M1FN
  %back = arith.scaling_extf %tiny, %scale : f4E2M1FN, f8E8M0FNU to f32
  %a = arith.sitofp %n : i32 to f32
  %b = arith.uitofp %n : i32 to f32
  %c = arith.fptosi %a : f32 to i8
  %d = arith.fptoui %b : f32 to i8
  %e = arith.bitcast %x : f32 to i32
  %fused = math.fma %x, %a, %b : f32
  %clamped = math.clampf %x to [%a, %b] : f32
  %sin, %cos = math.sincos %x : f32
  %power = math.fpowi %x, %n : f32, i32
  %odd = math.isnan %x {fastmath = #arith.fastmath<afn>} : f32
  %z = complex.create %x, %a : complex<f32>
  %one = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %raised = complex.powi %z, %n : complex<f32>, i32
  %packed = complex.bitcast %z : complex<f32> to i64
  vector.print %x : f32 punctuation <comma>
  vector.print str "tab\t \"é\"\n"
  return
}
