// FLAGS: --cost size

// CHECK-LABEL: @diamond
// CHECK-NEXT: arith.select %c, %x, %y
// CHECK-NEXT: return
func.func @diamond(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^left, ^right(%y : i32)
^left:
  cf.br ^end(%x : i32)
^right(%p: i32):
  cf.br ^end(%p : i32)
^end(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @constant_switches
// CHECK-NEXT: return %y
func.func @constant_switches(%x: i32, %y: i32) -> i32 {
  %c5 = arith.constant 5 : index
  %flag = scf.index_switch %c5 -> i8
  case 2 {
    %c1 = arith.constant 1 : i8
    scf.yield %c1 : i8
  }
  default {
    %minus = arith.constant -2 : i8
    scf.yield %minus : i8
  }
  cf.switch %flag : i8, [default: ^end(%x : i32), 1: ^end(%x : i32), -2: ^end(%y : i32)]
^end(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @choice
// CHECK-NEXT: arith.select %c, %x, %y
// CHECK-NEXT: return {{.*}}, %x
func.func @choice(%c: i1, %x: f32, %y: f32) -> (f32, f32) {
  %r:2 = scf.if %c -> (f32, f32) {
    scf.yield %x, %x : f32, f32
  } else {
    %inner = scf.execute_region -> f32 {
      scf.yield %y : f32
    }
    scf.yield %inner, %x : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// CHECK-LABEL: @division_keeps_its_branch
// CHECK: scf.if
// CHECK-NEXT: arith.divui
func.func @division_keeps_its_branch(%c: i1, %x: i8, %y: i8) -> i8 {
  %r = scf.if %c -> i8 {
    %q = arith.divui %x, %y : i8
    scf.yield %q : i8
  } else {
    scf.yield %x : i8
  }
  return %r : i8
}

// CHECK-LABEL: @endless_jumps_stay
// CHECK: cf.cond_br
// CHECK: cf.br
func.func @endless_jumps_stay(%c: i1, %x: i8) -> i8 {
  cf.cond_br %c, ^ping, ^end
^ping:
  cf.br ^pong
^pong:
  cf.br ^ping
^end:
  return %x : i8
}
