// A matrix transpose through padded tiles, four rows for each thread.
// groups: 256 256
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const TILE_DIM = 32;
const BLOCK_ROWS = 8;
var<workgroup> tile: array<array<f32, TILE_DIM + 1>, TILE_DIM>;

@compute @workgroup_size(TILE_DIM, BLOCK_ROWS)
fn main(@builtin(workgroup_id) blockIdx: vec3u, @builtin(num_workgroups) gridDim: vec3u,
        @builtin(local_invocation_id) localId: vec3u) {
    let threadIdx = vec2i(localId.xy);
    let width = i32(gridDim.x) * TILE_DIM;
    let height = i32(gridDim.y) * TILE_DIM;

    var x = i32(blockIdx.x) * TILE_DIM + threadIdx.x;
    var y = i32(blockIdx.y) * TILE_DIM + threadIdx.y;
    for (var j = 0; j < TILE_DIM; j += BLOCK_ROWS) {
        tile[threadIdx.y + j][threadIdx.x] = src[(y + j) * width + x];
    }
    workgroupBarrier();

    x = i32(blockIdx.y) * TILE_DIM + threadIdx.x;
    y = i32(blockIdx.x) * TILE_DIM + threadIdx.y;
    for (var j = 0; j < TILE_DIM; j += BLOCK_ROWS) {
        dst[(y + j) * height + x] = tile[threadIdx.x][threadIdx.y + j];
    }
}
