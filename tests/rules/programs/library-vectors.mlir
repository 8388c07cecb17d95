// FLAGS: --cost size

// CHECK-LABEL: @lane_through_a_chain
// CHECK-NEXT: return %x
func.func @lane_through_a_chain(%v: vector<2x4xi8>, %x: i8, %y: i8, %p: vector<2xi8>) -> i8 {
  %a = vector.insert %x, %v[1, 0] : i8 into vector<2x4xi8>
  %b = vector.insert %y, %a[0, 0] : i8 into vector<2x4xi8>
  %c = vector.insert_strided_slice %p, %b {offsets = [1, 2], strides = [1]} : vector<2xi8> into vector<2x4xi8>
  %t = vector.transpose %c, [1, 0] : vector<2x4xi8> to vector<4x2xi8>
  %s = vector.shape_cast %t : vector<4x2xi8> to vector<8xi8>
  %m = vector.shuffle %s, %s [-1, 9] : vector<8xi8>, vector<8xi8>
  %r = vector.extract %m[1] : i8 from vector<2xi8>
  return %r : i8
}

// The two positions may be the same.
// CHECK-LABEL: @unknown_positions
// CHECK-NEXT: vector.insert
// CHECK-NEXT: vector.extract
func.func @unknown_positions(%v: vector<4xi8>, %x: i8, %i: index, %j: index) -> i8 {
  %w = vector.insert %x, %v[%i] : i8 into vector<4xi8>
  %r = vector.extract %w[%j] : i8 from vector<4xi8>
  return %r : i8
}

// CHECK-LABEL: @position_out_of_range
// CHECK-NEXT: ub.poison : i8
// CHECK-NEXT: return
func.func @position_out_of_range(%v: vector<4xi8>) -> i8 {
  %c4 = arith.constant 4 : index
  %r = vector.extract %v[%c4] : i8 from vector<4xi8>
  return %r : i8
}

// CHECK-LABEL: @lane_by_lane
// CHECK-NEXT: vector.from_elements %z, %x, %y, %x
// CHECK-NEXT: return
func.func @lane_by_lane(%v: vector<4xi8>, %x: i8, %y: i8, %z: i8) -> vector<4xi8> {
  %a = vector.insert %x, %v[3] : i8 into vector<4xi8>
  %b = vector.insert %y, %a[2] : i8 into vector<4xi8>
  %c = vector.insert %z, %b[0] : i8 into vector<4xi8>
  %d = vector.insert %x, %c[1] : i8 into vector<4xi8>
  return %d : vector<4xi8>
}

// CHECK-LABEL: @apart_and_together
// CHECK-NEXT: return %v, %y
func.func @apart_and_together(%v: vector<2xi8>, %x: i8, %y: i8) -> (vector<2xi8>, i8) {
  %e:2 = vector.to_elements %v : vector<2xi8>
  %w = vector.from_elements %e#0, %e#1 : vector<2xi8>
  %u = vector.from_elements %x, %y : vector<2xi8>
  %f:2 = vector.to_elements %u : vector<2xi8>
  return %w, %f#1 : vector<2xi8>, i8
}

// CHECK-LABEL: @casts_cancel
// CHECK-NEXT: return %v
func.func @casts_cancel(%v: vector<4xi8>) -> vector<4xi8> {
  %b = vector.broadcast %v : vector<4xi8> to vector<1x4xi8>
  %t = vector.transpose %b, [1, 0] : vector<1x4xi8> to vector<4x1xi8>
  %s = vector.shape_cast %t : vector<4x1xi8> to vector<4xi8>
  %w = vector.bitcast %s : vector<4xi8> to vector<2xi16>
  %r = vector.bitcast %w : vector<2xi16> to vector<4xi8>
  return %r : vector<4xi8>
}

// A broadcast straight to the last shape is valid, but has its lanes in another order.
// CHECK-LABEL: @cast_mixes_rows
// CHECK-NEXT: vector.broadcast
// CHECK-NEXT: vector.shape_cast
func.func @cast_mixes_rows(%v: vector<2x1xi8>) -> vector<3x2x2xi8> {
  %b = vector.broadcast %v : vector<2x1xi8> to vector<2x2x3xi8>
  %r = vector.shape_cast %b : vector<2x2x3xi8> to vector<3x2x2xi8>
  return %r : vector<3x2x2xi8>
}

// CHECK-LABEL: @splats
// CHECK-NEXT: %[[SUM:.*]] = arith.subi %x, %y : i8
// CHECK-NEXT: vector.broadcast %[[SUM]]
// CHECK-NEXT: return
func.func @splats(%x: i8, %y: i8) -> vector<4xi8> {
  %a = vector.from_elements %x, %x, %x, %x : vector<4xi8>
  %b = vector.broadcast %y : i8 to vector<4xi8>
  %r = arith.subi %a, %b : vector<4xi8>
  return %r : vector<4xi8>
}

// A scalar may stand for a vector of one lane.
// CHECK-LABEL: @one_lane_for_a_scalar
// CHECK: vector<1xi8> from vector<4xi8>
func.func @one_lane_for_a_scalar(%v: vector<4xi8>) -> vector<1xi8> {
  %r = vector.extract %v[2] : vector<1xi8> from vector<4xi8>
  return %r : vector<1xi8>
}

// The sum is +0.0 where the lane is -0.0.
// CHECK-LABEL: @sum_of_one_float
// CHECK-NEXT: vector.reduction <add>
// CHECK-NEXT: return %{{.*}}, %x
func.func @sum_of_one_float(%v: vector<1xf32>, %x: f32) -> (f32, f32) {
  %r = vector.reduction <add>, %v : vector<1xf32> into f32
  %b = vector.broadcast %x : f32 to vector<1xf32>
  %p = vector.reduction <mul>, %b : vector<1xf32> into f32
  return %r, %p : f32, f32
}

// CHECK-LABEL: @through_a_tensor
// CHECK-NEXT: return %v
func.func @through_a_tensor(%t: tensor<4xi8>, %u: vector<2xi8>, %v: vector<2xi8>, %pad: i8) -> vector<2xi8> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %a = vector.transfer_write %v, %t[%c0] : vector<2xi8>, tensor<4xi8>
  %b = vector.transfer_write %u, %a[%c2] : vector<2xi8>, tensor<4xi8>
  %r = vector.transfer_read %b[%c0], %pad : tensor<4xi8>, vector<2xi8>
  return %r : vector<2xi8>
}

// CHECK-LABEL: @constants
// CHECK-DAG: arith.constant dense<{{\[}}[7, 3], [2, 4]]> : vector<2x2xi8>
// CHECK-DAG: arith.constant dense<-24416> : vector<2xi16>
// CHECK-DAG: arith.constant dense<true> : vector<4xi1>
// CHECK-DAG: arith.constant dense<7> : vector<32x32xi8>
// CHECK-NEXT: return
func.func @constants() -> (vector<2x2xi8>, vector<2xi16>, vector<4xi1>, vector<32x32xi8>) {
  %c = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi8>
  %x = arith.constant 7 : i8
  %w = vector.insert %x, %c[0, 0] : i8 into vector<2x2xi8>
  %t = vector.transpose %w, [1, 0] : vector<2x2xi8> to vector<2x2xi8>
  %bytes = arith.constant dense<160> : vector<4xi8>
  %pairs = vector.bitcast %bytes : vector<4xi8> to vector<2xi16>
  %s = vector.step : vector<4xindex>
  %end = arith.constant dense<4> : vector<4xindex>
  %below = arith.cmpi ult, %s, %end : vector<4xindex>
  %large = vector.broadcast %x : i8 to vector<32x32xi8>
  return %t, %pairs, %below, %large : vector<2x2xi8>, vector<2xi16>, vector<4xi1>, vector<32x32xi8>
}

// CHECK-LABEL: @far_end_of_a_chain
// CHECK-NEXT: return %y
func.func @far_end_of_a_chain(%w0: vector<20xi8>, %x: i8, %y: i8) -> i8 {
  %w1 = vector.insert %y, %w0[0] : i8 into vector<20xi8>
  %w2 = vector.insert %x, %w1[1] : i8 into vector<20xi8>
  %w3 = vector.insert %x, %w2[2] : i8 into vector<20xi8>
  %w4 = vector.insert %x, %w3[3] : i8 into vector<20xi8>
  %w5 = vector.insert %x, %w4[4] : i8 into vector<20xi8>
  %w6 = vector.insert %x, %w5[5] : i8 into vector<20xi8>
  %w7 = vector.insert %x, %w6[6] : i8 into vector<20xi8>
  %w8 = vector.insert %x, %w7[7] : i8 into vector<20xi8>
  %w9 = vector.insert %x, %w8[8] : i8 into vector<20xi8>
  %w10 = vector.insert %x, %w9[9] : i8 into vector<20xi8>
  %w11 = vector.insert %x, %w10[10] : i8 into vector<20xi8>
  %w12 = vector.insert %x, %w11[11] : i8 into vector<20xi8>
  %w13 = vector.insert %x, %w12[12] : i8 into vector<20xi8>
  %w14 = vector.insert %x, %w13[13] : i8 into vector<20xi8>
  %w15 = vector.insert %x, %w14[14] : i8 into vector<20xi8>
  %w16 = vector.insert %x, %w15[15] : i8 into vector<20xi8>
  %w17 = vector.insert %x, %w16[16] : i8 into vector<20xi8>
  %w18 = vector.insert %x, %w17[17] : i8 into vector<20xi8>
  %w19 = vector.insert %x, %w18[18] : i8 into vector<20xi8>
  %w20 = vector.insert %x, %w19[19] : i8 into vector<20xi8>
  %r = vector.extract %w20[0] : i8 from vector<20xi8>
  return %r : i8
}
