// without: always-wins
func.func @least(%x: i32, %y: i32) -> i32 {
  %least = arith.minsi %x, %y : i32
  return %least : i32
}
