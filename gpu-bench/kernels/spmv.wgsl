// A sparse matrix in compressed rows times a vector. Row bounds and columns come from the data.
// groups: 8192 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;

fn rowOffset(row: u32) -> u32 {
    return row * 16u + u32(src[row]);
}

fn columnIndex(row: u32, entry: u32, numRows: u32) -> u32 {
    return (row + u32(src[entry + 1u]) * 37u + entry % 16u) % numRows;
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) gid: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let numRows = groups.x * 256u;
    let row = gid.x;
    if (row >= numRows) { return; }

    var dotProduct = 0.0;
    for (var entry = rowOffset(row); entry < rowOffset(row + 1u); entry++) {
        let value = src[entry];
        if (value == 0.0) { continue; }
        dotProduct += value * src[columnIndex(row, entry, numRows)];
    }
    dst[row] = dotProduct;
}
