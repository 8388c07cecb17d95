// The named ops with fixed subscripts. Within an op, no two strides or dilations are equal.
func.func @dot(%in: memref<4xf32>, %with: memref<4xf32>, %out: memref<f32>) {
  linalg.dot
      ins(%in, %with : memref<4xf32>, memref<4xf32>) outs(%out : memref<f32>)
  return
}
func.func @matvec(%in: memref<2x4xf32>, %with: memref<4xf32>, %out: memref<2xf32>) {
  linalg.matvec
      ins(%in, %with : memref<2x4xf32>, memref<4xf32>) outs(%out : memref<2xf32>)
  return
}
func.func @vecmat(%in: memref<4xf32>, %with: memref<4x3xf32>, %out: memref<3xf32>) {
  linalg.vecmat
      ins(%in, %with : memref<4xf32>, memref<4x3xf32>) outs(%out : memref<3xf32>)
  return
}
func.func @batch_matvec(%in: memref<6x2x4xf32>, %with: memref<6x4xf32>, %out: memref<6x2xf32>) {
  linalg.batch_matvec
      ins(%in, %with : memref<6x2x4xf32>, memref<6x4xf32>) outs(%out : memref<6x2xf32>)
  return
}
func.func @batch_vecmat(%in: memref<6x4xf32>, %with: memref<6x4x3xf32>, %out: memref<6x3xf32>) {
  linalg.batch_vecmat
      ins(%in, %with : memref<6x4xf32>, memref<6x4x3xf32>) outs(%out : memref<6x3xf32>)
  return
}
func.func @mmt4d(%in: memref<2x4x5x8xf32>, %with: memref<3x4x7x8xf32>, %out: memref<2x3x5x7xf32>) {
  linalg.mmt4d
      ins(%in, %with : memref<2x4x5x8xf32>, memref<3x4x7x8xf32>) outs(%out : memref<2x3x5x7xf32>)
  return
}
func.func @batch_mmt4d(%in: memref<6x2x4x5x8xf32>, %with: memref<6x3x4x7x8xf32>, %out: memref<6x2x3x5x7xf32>) {
  linalg.batch_mmt4d
      ins(%in, %with : memref<6x2x4x5x8xf32>, memref<6x3x4x7x8xf32>) outs(%out : memref<6x2x3x5x7xf32>)
  return
}
func.func @conv_1d(%in: memref<13xf32>, %with: memref<4xf32>, %out: memref<10xf32>) {
  linalg.conv_1d
      ins(%in, %with : memref<13xf32>, memref<4xf32>) outs(%out : memref<10xf32>)
  return
}
func.func @conv_2d(%in: memref<11x13xf32>, %with: memref<3x4xf32>, %out: memref<9x10xf32>) {
  linalg.conv_2d
      ins(%in, %with : memref<11x13xf32>, memref<3x4xf32>) outs(%out : memref<9x10xf32>)
  return
}
func.func @conv_3d(%in: memref<9x11x13xf32>, %with: memref<2x3x4xf32>, %out: memref<8x9x10xf32>) {
  linalg.conv_3d
      ins(%in, %with : memref<9x11x13xf32>, memref<2x3x4xf32>) outs(%out : memref<8x9x10xf32>)
  return
}
func.func @quantized_matmul(%in: memref<2x4xi8>, %with: memref<4x3xi8>, %zero: i32, %out: memref<2x3xi32>) {
  linalg.quantized_matmul
      ins(%in, %with, %zero, %zero : memref<2x4xi8>, memref<4x3xi8>, i32, i32) outs(%out : memref<2x3xi32>)
  return
}
func.func @quantized_batch_matmul(%in: memref<6x2x4xi8>, %with: memref<6x4x3xi8>, %zero: i32, %out: memref<6x2x3xi32>) {
  linalg.quantized_batch_matmul
      ins(%in, %with, %zero, %zero : memref<6x2x4xi8>, memref<6x4x3xi8>, i32, i32) outs(%out : memref<6x2x3xi32>)
  return
}
func.func @conv_1d_nwc_wcf(%in: memref<3x34x5xf32>, %with: memref<4x5x6xf32>, %out: memref<3x10x6xf32>) {
  linalg.conv_1d_nwc_wcf {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xf32>, memref<4x5x6xf32>) outs(%out : memref<3x10x6xf32>)
  return
}
func.func @conv_1d_ncw_fcw(%in: memref<3x5x34xf32>, %with: memref<6x5x4xf32>, %out: memref<3x6x10xf32>) {
  linalg.conv_1d_ncw_fcw {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x5x34xf32>, memref<6x5x4xf32>) outs(%out : memref<3x6x10xf32>)
  return
}
func.func @conv_2d_nhwc_hwcf(%in: memref<3x27x46x5xf32>, %with: memref<3x4x5x6xf32>, %out: memref<3x9x10x6xf32>) {
  linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xf32>, memref<3x4x5x6xf32>) outs(%out : memref<3x9x10x6xf32>)
  return
}
func.func @conv_2d_nhwc_hwcf_q(%in: memref<3x27x46x5xi8>, %with: memref<3x4x5x6xi8>, %zero: i32, %out: memref<3x9x10x6xi32>) {
  linalg.conv_2d_nhwc_hwcf_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with, %zero, %zero : memref<3x27x46x5xi8>, memref<3x4x5x6xi8>, i32, i32) outs(%out : memref<3x9x10x6xi32>)
  return
}
func.func @conv_2d_nhwc_fhwc(%in: memref<3x27x46x5xf32>, %with: memref<6x3x4x5xf32>, %out: memref<3x9x10x6xf32>) {
  linalg.conv_2d_nhwc_fhwc {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xf32>, memref<6x3x4x5xf32>) outs(%out : memref<3x9x10x6xf32>)
  return
}
func.func @conv_2d_nhwc_fhwc_q(%in: memref<3x27x46x5xi8>, %with: memref<6x3x4x5xi8>, %zero: i32, %out: memref<3x9x10x6xi32>) {
  linalg.conv_2d_nhwc_fhwc_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with, %zero, %zero : memref<3x27x46x5xi8>, memref<6x3x4x5xi8>, i32, i32) outs(%out : memref<3x9x10x6xi32>)
  return
}
func.func @conv_2d_nchw_fchw(%in: memref<3x5x27x46xf32>, %with: memref<6x5x3x4xf32>, %out: memref<3x6x9x10xf32>) {
  linalg.conv_2d_nchw_fchw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x5x27x46xf32>, memref<6x5x3x4xf32>) outs(%out : memref<3x6x9x10xf32>)
  return
}
func.func @conv_2d_nchw_fchw_q(%in: memref<3x5x27x46xi8>, %with: memref<6x5x3x4xi8>, %zero: i32, %out: memref<3x6x9x10xi32>) {
  linalg.conv_2d_nchw_fchw_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with, %zero, %zero : memref<3x5x27x46xi8>, memref<6x5x3x4xi8>, i32, i32) outs(%out : memref<3x6x9x10xi32>)
  return
}
func.func @conv_2d_ngchw_fgchw(%in: memref<3x7x5x27x46xf32>, %with: memref<6x7x5x3x4xf32>, %out: memref<3x7x6x9x10xf32>) {
  linalg.conv_2d_ngchw_fgchw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x7x5x27x46xf32>, memref<6x7x5x3x4xf32>) outs(%out : memref<3x7x6x9x10xf32>)
  return
}
func.func @conv_2d_ngchw_gfchw(%in: memref<3x7x5x27x46xf32>, %with: memref<7x6x5x3x4xf32>, %out: memref<3x7x6x9x10xf32>) {
  linalg.conv_2d_ngchw_gfchw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x7x5x27x46xf32>, memref<7x6x5x3x4xf32>) outs(%out : memref<3x7x6x9x10xf32>)
  return
}
func.func @conv_2d_ngchw_gfchw_q(%in: memref<3x7x5x27x46xi8>, %with: memref<7x6x5x3x4xi8>, %zero: i32, %out: memref<3x7x6x9x10xi32>) {
  linalg.conv_2d_ngchw_gfchw_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with, %zero, %zero : memref<3x7x5x27x46xi8>, memref<7x6x5x3x4xi8>, i32, i32) outs(%out : memref<3x7x6x9x10xi32>)
  return
}
func.func @conv_2d_nhwgc_gfhwc(%in: memref<3x27x46x7x5xf32>, %with: memref<7x6x3x4x5xf32>, %out: memref<3x9x10x7x6xf32>) {
  linalg.conv_2d_nhwgc_gfhwc {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x7x5xf32>, memref<7x6x3x4x5xf32>) outs(%out : memref<3x9x10x7x6xf32>)
  return
}
func.func @conv_2d_nhwgc_gfhwc_q(%in: memref<3x27x46x7x5xi8>, %with: memref<7x6x3x4x5xi8>, %zero: i32, %out: memref<3x9x10x7x6xi32>) {
  linalg.conv_2d_nhwgc_gfhwc_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with, %zero, %zero : memref<3x27x46x7x5xi8>, memref<7x6x3x4x5xi8>, i32, i32) outs(%out : memref<3x9x10x7x6xi32>)
  return
}
func.func @conv_3d_ndhwc_dhwcf(%in: memref<3x20x37x58x5xf32>, %with: memref<2x3x4x5x6xf32>, %out: memref<3x8x9x10x6xf32>) {
  linalg.conv_3d_ndhwc_dhwcf {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x20x37x58x5xf32>, memref<2x3x4x5x6xf32>) outs(%out : memref<3x8x9x10x6xf32>)
  return
}
func.func @conv_3d_ndhwc_dhwcf_q(%in: memref<3x20x37x58x5xi8>, %with: memref<2x3x4x5x6xi8>, %zero: i32, %out: memref<3x8x9x10x6xi32>) {
  linalg.conv_3d_ndhwc_dhwcf_q {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with, %zero, %zero : memref<3x20x37x58x5xi8>, memref<2x3x4x5x6xi8>, i32, i32) outs(%out : memref<3x8x9x10x6xi32>)
  return
}
func.func @conv_3d_ncdhw_fcdhw(%in: memref<3x5x20x37x58xf32>, %with: memref<6x5x2x3x4xf32>, %out: memref<3x6x8x9x10xf32>) {
  linalg.conv_3d_ncdhw_fcdhw {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x5x20x37x58xf32>, memref<6x5x2x3x4xf32>) outs(%out : memref<3x6x8x9x10xf32>)
  return
}
func.func @depthwise_conv_1d_nwc_wc(%in: memref<3x34x5xf32>, %with: memref<4x5xf32>, %out: memref<3x10x5xf32>) {
  linalg.depthwise_conv_1d_nwc_wc {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xf32>, memref<4x5xf32>) outs(%out : memref<3x10x5xf32>)
  return
}
func.func @depthwise_conv_1d_ncw_cw(%in: memref<3x5x34xf32>, %with: memref<5x4xf32>, %out: memref<3x5x10xf32>) {
  linalg.depthwise_conv_1d_ncw_cw {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x5x34xf32>, memref<5x4xf32>) outs(%out : memref<3x5x10xf32>)
  return
}
func.func @depthwise_conv_1d_nwc_wcm(%in: memref<3x34x5xf32>, %with: memref<4x5x2xf32>, %out: memref<3x10x5x2xf32>) {
  linalg.depthwise_conv_1d_nwc_wcm {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xf32>, memref<4x5x2xf32>) outs(%out : memref<3x10x5x2xf32>)
  return
}
func.func @depthwise_conv_2d_nhwc_hwc(%in: memref<3x27x46x5xf32>, %with: memref<3x4x5xf32>, %out: memref<3x9x10x5xf32>) {
  linalg.depthwise_conv_2d_nhwc_hwc {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xf32>, memref<3x4x5xf32>) outs(%out : memref<3x9x10x5xf32>)
  return
}
func.func @depthwise_conv_2d_nhwc_hwc_q(%in: memref<3x27x46x5xi8>, %with: memref<3x4x5xi8>, %zero: i32, %out: memref<3x9x10x5xi32>) {
  linalg.depthwise_conv_2d_nhwc_hwc_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with, %zero, %zero : memref<3x27x46x5xi8>, memref<3x4x5xi8>, i32, i32) outs(%out : memref<3x9x10x5xi32>)
  return
}
func.func @depthwise_conv_2d_nchw_chw(%in: memref<3x5x27x46xf32>, %with: memref<5x3x4xf32>, %out: memref<3x5x9x10xf32>) {
  linalg.depthwise_conv_2d_nchw_chw {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x5x27x46xf32>, memref<5x3x4xf32>) outs(%out : memref<3x5x9x10xf32>)
  return
}
func.func @depthwise_conv_2d_nhwc_hwcm(%in: memref<3x27x46x5xf32>, %with: memref<3x4x5x2xf32>, %out: memref<3x9x10x5x2xf32>) {
  linalg.depthwise_conv_2d_nhwc_hwcm {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xf32>, memref<3x4x5x2xf32>) outs(%out : memref<3x9x10x5x2xf32>)
  return
}
func.func @depthwise_conv_2d_nhwc_hwcm_q(%in: memref<3x27x46x5xi8>, %with: memref<3x4x5x2xi8>, %zero: i32, %out: memref<3x9x10x5x2xi32>) {
  linalg.depthwise_conv_2d_nhwc_hwcm_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with, %zero, %zero : memref<3x27x46x5xi8>, memref<3x4x5x2xi8>, i32, i32) outs(%out : memref<3x9x10x5x2xi32>)
  return
}
func.func @depthwise_conv_3d_ndhwc_dhwc(%in: memref<3x20x37x58x5xf32>, %with: memref<2x3x4x5xf32>, %out: memref<3x8x9x10x5xf32>) {
  linalg.depthwise_conv_3d_ndhwc_dhwc {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x20x37x58x5xf32>, memref<2x3x4x5xf32>) outs(%out : memref<3x8x9x10x5xf32>)
  return
}
func.func @depthwise_conv_3d_ncdhw_cdhw(%in: memref<3x5x20x37x58xf32>, %with: memref<5x2x3x4xf32>, %out: memref<3x5x8x9x10xf32>) {
  linalg.depthwise_conv_3d_ncdhw_cdhw {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x5x20x37x58xf32>, memref<5x2x3x4xf32>) outs(%out : memref<3x5x8x9x10xf32>)
  return
}
func.func @depthwise_conv_3d_ndhwc_dhwcm(%in: memref<3x20x37x58x5xf32>, %with: memref<2x3x4x5x2xf32>, %out: memref<3x8x9x10x5x2xf32>) {
  linalg.depthwise_conv_3d_ndhwc_dhwcm {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x20x37x58x5xf32>, memref<2x3x4x5x2xf32>) outs(%out : memref<3x8x9x10x5x2xf32>)
  return
}
func.func @pooling_nwc_sum(%in: memref<3x34x5xf32>, %with: memref<4xf32>, %out: memref<3x10x5xf32>) {
  linalg.pooling_nwc_sum {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xf32>, memref<4xf32>) outs(%out : memref<3x10x5xf32>)
  return
}
func.func @pooling_nwc_max(%in: memref<3x34x5xf32>, %with: memref<4xf32>, %out: memref<3x10x5xf32>) {
  linalg.pooling_nwc_max {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xf32>, memref<4xf32>) outs(%out : memref<3x10x5xf32>)
  return
}
func.func @pooling_nwc_min(%in: memref<3x34x5xf32>, %with: memref<4xf32>, %out: memref<3x10x5xf32>) {
  linalg.pooling_nwc_min {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xf32>, memref<4xf32>) outs(%out : memref<3x10x5xf32>)
  return
}
func.func @pooling_nwc_max_unsigned(%in: memref<3x34x5xi8>, %with: memref<4xi8>, %out: memref<3x10x5xi32>) {
  linalg.pooling_nwc_max_unsigned {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xi8>, memref<4xi8>) outs(%out : memref<3x10x5xi32>)
  return
}
func.func @pooling_nwc_min_unsigned(%in: memref<3x34x5xi8>, %with: memref<4xi8>, %out: memref<3x10x5xi32>) {
  linalg.pooling_nwc_min_unsigned {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x34x5xi8>, memref<4xi8>) outs(%out : memref<3x10x5xi32>)
  return
}
func.func @pooling_ncw_sum(%in: memref<3x5x34xf32>, %with: memref<4xf32>, %out: memref<3x5x10xf32>) {
  linalg.pooling_ncw_sum {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x5x34xf32>, memref<4xf32>) outs(%out : memref<3x5x10xf32>)
  return
}
func.func @pooling_ncw_max(%in: memref<3x5x34xf32>, %with: memref<4xf32>, %out: memref<3x5x10xf32>) {
  linalg.pooling_ncw_max {strides = dense<[2]> : tensor<1xi64>, dilations = dense<[5]> : vector<1xi64>}
      ins(%in, %with : memref<3x5x34xf32>, memref<4xf32>) outs(%out : memref<3x5x10xf32>)
  return
}
func.func @pooling_nhwc_sum(%in: memref<3x27x46x5xf32>, %with: memref<3x4xf32>, %out: memref<3x9x10x5xf32>) {
  linalg.pooling_nhwc_sum {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xf32>, memref<3x4xf32>) outs(%out : memref<3x9x10x5xf32>)
  return
}
func.func @pooling_nhwc_max(%in: memref<3x27x46x5xf32>, %with: memref<3x4xf32>, %out: memref<3x9x10x5xf32>) {
  linalg.pooling_nhwc_max {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xf32>, memref<3x4xf32>) outs(%out : memref<3x9x10x5xf32>)
  return
}
func.func @pooling_nhwc_min(%in: memref<3x27x46x5xf32>, %with: memref<3x4xf32>, %out: memref<3x9x10x5xf32>) {
  linalg.pooling_nhwc_min {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xf32>, memref<3x4xf32>) outs(%out : memref<3x9x10x5xf32>)
  return
}
func.func @pooling_nhwc_max_unsigned(%in: memref<3x27x46x5xi8>, %with: memref<3x4xi8>, %out: memref<3x9x10x5xi32>) {
  linalg.pooling_nhwc_max_unsigned {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xi8>, memref<3x4xi8>) outs(%out : memref<3x9x10x5xi32>)
  return
}
func.func @pooling_nhwc_min_unsigned(%in: memref<3x27x46x5xi8>, %with: memref<3x4xi8>, %out: memref<3x9x10x5xi32>) {
  linalg.pooling_nhwc_min_unsigned {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x27x46x5xi8>, memref<3x4xi8>) outs(%out : memref<3x9x10x5xi32>)
  return
}
func.func @pooling_nchw_sum(%in: memref<3x5x27x46xf32>, %with: memref<3x4xf32>, %out: memref<3x5x9x10xf32>) {
  linalg.pooling_nchw_sum {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x5x27x46xf32>, memref<3x4xf32>) outs(%out : memref<3x5x9x10xf32>)
  return
}
func.func @pooling_nchw_max(%in: memref<3x5x27x46xf32>, %with: memref<3x4xf32>, %out: memref<3x5x9x10xf32>) {
  linalg.pooling_nchw_max {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[5, 6]> : vector<2xi64>}
      ins(%in, %with : memref<3x5x27x46xf32>, memref<3x4xf32>) outs(%out : memref<3x5x9x10xf32>)
  return
}
func.func @pooling_ndhwc_sum(%in: memref<3x20x37x58x5xf32>, %with: memref<2x3x4xf32>, %out: memref<3x8x9x10x5xf32>) {
  linalg.pooling_ndhwc_sum {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x20x37x58x5xf32>, memref<2x3x4xf32>) outs(%out : memref<3x8x9x10x5xf32>)
  return
}
func.func @pooling_ndhwc_max(%in: memref<3x20x37x58x5xf32>, %with: memref<2x3x4xf32>, %out: memref<3x8x9x10x5xf32>) {
  linalg.pooling_ndhwc_max {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x20x37x58x5xf32>, memref<2x3x4xf32>) outs(%out : memref<3x8x9x10x5xf32>)
  return
}
func.func @pooling_ndhwc_min(%in: memref<3x20x37x58x5xf32>, %with: memref<2x3x4xf32>, %out: memref<3x8x9x10x5xf32>) {
  linalg.pooling_ndhwc_min {strides = dense<[2, 3, 4]> : tensor<3xi64>, dilations = dense<[5, 6, 7]> : vector<3xi64>}
      ins(%in, %with : memref<3x20x37x58x5xf32>, memref<2x3x4xf32>) outs(%out : memref<3x8x9x10x5xf32>)
  return
}
