//! Short forms for textures, a model of one, and a way to see one as a shader does.

use std::ops::Range;

use super::*;

pub const RGBA: TextureFormat = TextureFormat::Rgba8Unorm;

pub fn extent([width, height, depth_or_array_layers]: [u32; 3]) -> Extent3d {
    Extent3d { width, height, depth_or_array_layers }
}

/// A dimension, a size and a number of mip levels.
pub type Shape = (TextureDimension, [u32; 3], u32);

pub const fn flat(size: [u32; 3], levels: u32) -> Shape {
    (TextureDimension::D2, size, levels)
}

pub const fn volume(size: [u32; 3], levels: u32) -> Shape {
    (TextureDimension::D3, size, levels)
}

pub const fn line(width: u32) -> Shape {
    (TextureDimension::D1, [width, 1, 1], 1)
}

/// A texture labelled `subject`, with every usage that it can have.
pub fn describe(format: TextureFormat, shape: Shape) -> TextureDescriptor<'static> {
    let (dimension, size, mip_level_count) = shape;
    let (label, size) = ("subject", extent(size));
    TextureDescriptor {
        label,
        size,
        mip_level_count,
        dimension,
        ..TextureDescriptor::new(format, [1, 1])
    }
}

pub fn texture_of(device: &Device, format: TextureFormat, shape: Shape) -> Result<Texture> {
    device.create_texture(&describe(format, shape))
}

/// A 2D texture with this many samples.
pub fn with_samples(
    device: &Device,
    format: TextureFormat,
    size: [u32; 2],
    sample_count: u32,
) -> Result<Texture> {
    device
        .create_texture(&TextureDescriptor { sample_count, ..TextureDescriptor::new(format, size) })
}

/// The view of some levels and layers.
pub fn part(levels: Range<u32>, layers: Range<u32>) -> TextureViewDescriptor<'static> {
    TextureViewDescriptor {
        base_mip_level: levels.start,
        mip_level_count: Some(levels.end - levels.start),
        base_array_layer: layers.start,
        array_layer_count: Some(layers.end - layers.start),
        ..Default::default()
    }
}

pub fn view_as(
    texture: &Texture,
    dimension: TextureViewDimension,
    view: TextureViewDescriptor,
) -> Result<TextureView> {
    texture.create_view(&TextureViewDescriptor { dimension: Some(dimension), ..view })
}

/// The 2D view of one layer of one level.
pub fn layer_of(texture: &Texture, level: u32, layer: u32) -> Result<TextureView> {
    view_as(texture, TextureViewDimension::D2, part(level..level + 1, layer..layer + 1))
}

pub fn aspect_of(texture: &Texture, aspect: TextureAspect) -> Result<TextureView> {
    texture.create_view(&TextureViewDescriptor { aspect, ..Default::default() })
}

/// Rows from `offset`, with this many bytes in each and this many in an image.
pub fn rows(offset: u64, bytes: u32, per_image: u32) -> TexelCopyBufferLayout {
    TexelCopyBufferLayout { offset, bytes_per_row: Some(bytes), rows_per_image: Some(per_image) }
}

/// Skips a case about a format that the device lacks, once it has been refused for that.
pub fn require_format(gpu: &Gpu, format: TextureFormat) -> Outcome {
    let feature = backend::FORMAT_FEATURES.iter().find(|it| it.1 == format.required_features());
    let needed = feature.map_or(Capabilities::empty(), |it| it.0);
    if !gpu.capabilities().contains(needed) {
        refused!(
            gpu.texture(format, format.block_dimensions().into()),
            Error::Device(DeviceError::MissingCapabilities { .. })
        );
    }
    gpu.require(needed)
}

/// A mip level, an origin and a size.
pub type Area = (u32, [u32; 3], [u32; 3]);

/// A texture, and the bytes that each of its levels should hold.
pub struct Mirror {
    pub texture: Texture,
    pub levels: Vec<Vec<u8>>,
}

impl Mirror {
    /// For a texture that should be all zeros.
    pub fn of(texture: Texture) -> Self {
        let mut mirror = Self { texture, levels: Vec::new() };
        let zeros = |area| vec![0; mirror.rows(area).map(|row| row.len()).sum()];
        mirror.levels = mirror.whole_levels().map(zeros).collect();
        mirror
    }

    /// A new texture with a pattern in every level.
    pub fn filled(device: &Device, descriptor: TextureDescriptor, seed: u32) -> Result<Self> {
        let mut mirror = Self::of(device.create_texture(&descriptor)?);
        for area in Vec::from_iter(mirror.whole_levels()) {
            mirror.write(&device.queue(), area, seed * 16 + area.0)?;
        }
        Ok(mirror)
    }

    pub fn level(&self, level: u32) -> Area {
        let texture = &self.texture;
        let size = texture.size().mip_level_size(level, texture.dimension());
        let size = size.physical_size(texture.format());
        (level, [0; 3], [size.width, size.height, size.depth_or_array_layers])
    }

    pub fn whole_levels(&self) -> impl Iterator<Item = Area> {
        (0..self.texture.mip_level_count()).map(|level| self.level(level))
    }

    pub fn slice(&self, (level, origin, size): Area) -> TextureSlice<'_> {
        self.texture.mip_level(level).region(origin, size)
    }

    /// Where each row of blocks lies in its level.
    pub fn rows(&self, (level, origin, size): Area) -> impl Iterator<Item = Range<usize>> + use<> {
        let format = self.texture.format();
        let ((across, down), bytes) = (format.block_dimensions(), format.block_copy_size(None));
        let bytes = bytes.expect("the format can be copied");
        let scale = |[x, y, z]: [u32; 3]| [x / across * bytes, y / down, z].map(|it| it as usize);
        let [[x, y, z], [len, rows, layers], [pitch, height, _]] =
            [origin, size, self.level(level).2].map(scale);
        (0..layers * rows).map(move |index| {
            let start = ((z + index / rows) * height + y + index % rows) * pitch + x;
            start..start + len
        })
    }

    pub fn get(&self, area: Area) -> Vec<u8> {
        Vec::from_iter(self.rows(area).map(|row| &self.levels[area.0 as usize][row])).concat()
    }

    pub fn set(&mut self, area: Area, bytes: &[u8]) {
        for (index, row) in self.rows(area).enumerate() {
            let len = row.len();
            self.levels[area.0 as usize][row].copy_from_slice(&bytes[index * len..][..len]);
        }
    }

    /// Puts a pattern in the model alone, and returns it.
    pub fn invent(&mut self, area: Area, seed: u32) -> Vec<u8> {
        let len: usize = self.rows(area).map(|row| row.len()).sum();
        let bytes = match Format::find(self.texture.format()) {
            Some(Format { encoding, bits, .. }) => {
                tame_bytes(encoding, bits, area.2.iter().product::<u32>() as usize, seed)
            }
            None => byte_pattern(len, seed),
        };
        self.set(area, &bytes);
        bytes
    }

    /// Puts a pattern in the model and the texture.
    pub fn write(&mut self, queue: &Queue, area: Area, seed: u32) -> Result<()> {
        let bytes = self.invent(area, seed);
        queue.write_texture(self.slice(area), &bytes)
    }

    /// What a shader should see.
    pub fn texels(&self, area: Area) -> Vec<Texel> {
        Format::find(self.texture.format()).expect("a colour format").decode(&self.get(area))
    }

    pub fn texel(&self, level: u32, at: [u32; 3]) -> Texel {
        self.texels((level, at, [1; 3]))[0]
    }

    /// Reads and compares every level.
    #[track_caller]
    pub fn verify(&self) -> Outcome {
        for (level, expected) in (0..).zip(&self.levels) {
            same_elements(&self.texture.mip_level(level).read::<u8>()?, expected)?;
        }
        Ok(())
    }
}

/// Reads texels of a colour format.
pub fn picture<'a>(slice: impl Into<TextureSlice<'a>>) -> Result<Vec<Texel>> {
    let slice = slice.into();
    Ok(Format::find(slice.texture.format()).expect("a colour format").decode(&slice.read()?))
}

/// Each position in a box, row by row, with `w` as its fourth coordinate.
pub fn positions([width, height, depth]: [u32; 3], w: u32) -> Vec<[f32; 4]> {
    let position = |at: u32| [at % width, at / width % height, at / width / height, w];
    (0..width * height * depth).map(|at| position(at).map(|it| it as f32)).collect()
}

/// A WGSL expression about resources, to evaluate at many points.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    /// Each resource's type and what to bind. They are named `t`, `s` and `u`.
    pub resources: &'a [(&'a str, Binding<'a>)],
    /// Four channels that come from the point: `p` is a `vec4f`, and `i` the same as a `vec4i`.
    pub expression: &'a str,
    /// The channels' type.
    pub encoding: Encoding,
}

impl<'a> Probe<'a> {
    const NAMES: [&'static str; 3] = ["t", "s", "u"];

    /// One whose channels are floats.
    pub fn new(resources: &'a [(&'a str, Binding<'a>)], expression: &'a str) -> Self {
        Self { resources, expression, encoding: Encoding::Float }
    }

    #[must_use]
    pub fn of(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// The resources in group 0, and `fn probe(p: vec4f) -> vec4u`.
    pub fn wgsl(&self) -> String {
        let declare = |(index, (ty, _)): (usize, &(&str, Binding))| {
            format!("@group(0) @binding({index}) var {}: {ty};\n", Self::NAMES[index])
        };
        let declarations: String = self.resources.iter().enumerate().map(declare).collect();
        let (scalar, expression) = (self.encoding.scalar(), self.expression);
        format!(
            "{declarations}
            fn probe(p: vec4f) -> vec4u {{
                let i = vec4i(p);
                return bitcast<vec4u>(vec4<{scalar}>({expression}));
            }}"
        )
    }

    pub fn bindings(&self) -> Vec<(&'static str, Binding<'a>)> {
        Self::NAMES.into_iter().zip(self.resources.iter().map(|it| it.1)).collect()
    }

    /// Evaluates it in a compute shader.
    pub fn at(&self, gpu: &Gpu, points: &[[f32; 4]]) -> Result<Vec<Texel>> {
        let pipeline = gpu.pipeline(&format!(
            "{}
            @group(1) @binding(0) var<storage, read_write> points: array<vec4u>;
            @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {{
                points[id.x] = probe(bitcast<vec4f>(points[id.x]));
            }}",
            self.wgsl()
        ))?;
        let buffer = gpu.buffer_from::<u8>(bytemuck::cast_slice(points))?;
        let bindings = [self.bindings(), vec![("points", buffer.binding())]].concat();
        gpu.run(|encoder| encoder.dispatch_workgroups(&pipeline, &bindings, points.len()))?;
        Ok(self.encoding.decode_words(&buffer.read()?))
    }

    /// Evaluates it in any stage, at up to 64 points.
    pub fn in_stage(
        &self,
        gpu: &Gpu,
        stage: ShaderStages,
        points: &[[f32; 4]],
    ) -> Result<Vec<Texel>> {
        let (vertex, fragment) = match stage {
            ShaderStages::COMPUTE => return self.at(gpu, points),
            ShaderStages::VERTEX => ("probe(bitcast<vec4f>(point))", "it.value"),
            _ => ("point", "probe(bitcast<vec4f>(it.value))"),
        };
        let wgsl = self.wgsl()
            + &plotter(
                64,
                1,
                "@location(0) point: vec4u",
                &format!("plot(vertex, 0, {vertex})"),
                fragment,
            );
        let attributes = vertex_attributes([(0, VertexFormat::Uint32x4)]);
        let pipeline = Recipe::plot(&wgsl, &[per_vertex(16, &attributes)]).cached(gpu)?;
        let target = plotted(gpu, [64, 1], &pipeline, |pass| {
            pass.set_bindings(&self.bindings())?;
            pass.set_vertex_buffer(0, &gpu.buffer_from(points)?)?;
            pass.draw(0..points.len() as u32, 0..1)
        })?;
        Ok(self.encoding.decode_words(&target.read()?[..size_of_val(points)]))
    }
}

/// Loads one aspect of a 2D texture in a shader, which also reaches what cannot be copied. Samples
/// follow each other as whole pictures. Depth and stencil fill all four channels.
pub fn loaded(gpu: &Gpu, texture: &Texture, aspect: TextureAspect) -> Result<Vec<Texel>> {
    let (view, samples) = (aspect_of(texture, aspect)?, texture.sample_count());
    let shape = if samples > 1 { "multisampled_2d" } else { "2d" };
    let (ty, encoding, channels) = match Format::find(view.format()) {
        Some(Format { encoding, .. }) => (format!("{shape}<{}>", encoding.scalar()), encoding, ""),
        None if view.format().has_depth_aspect() => (format!("depth_{shape}"), Encoding::Float, ""),
        None if view.format().has_stencil_aspect() => {
            (format!("{shape}<u32>"), Encoding::Uint, ".x")
        }
        None => (format!("{shape}<f32>"), Encoding::Float, ""),
    };
    let (ty, load) = (format!("texture_{ty}"), format!("textureLoad(t, i.xy, i.z){channels}"));
    let points = positions([texture.width(), texture.height(), samples], 0);
    Probe::new(&[(&ty, view.binding())], &load).of(encoding).at(gpu, &points)
}

/// The single aspects of a format.
pub fn aspects(format: TextureFormat) -> Vec<TextureAspect> {
    match format.is_combined_depth_stencil_format() {
        true => vec![TextureAspect::DepthOnly, TextureAspect::StencilOnly],
        false => vec![TextureAspect::All],
    }
}

/// Checks that every sample of every aspect of a 2D texture is zero.
pub fn is_blank(gpu: &Gpu, texture: &Texture) -> Outcome {
    let zero = Format::find(texture.format()).map_or([0.0; 4], |it| it.decode(&[0; 16])[0]);
    aspects(texture.format()).into_iter().try_for_each(|aspect| {
        let len = texture.width() * texture.height() * texture.sample_count();
        same_picture(
            texture.width(),
            &loaded(gpu, texture, aspect)?,
            &vec![zero; len as usize],
            0.0,
        )
    })
}

pub const COMPARISONS: [CompareFunction; 8] = {
    use CompareFunction::*;
    [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always]
};

/// Whether a `new` value passes against the `stored` one.
pub fn passes<T: PartialOrd>(compare: CompareFunction, new: T, stored: T) -> bool {
    match compare {
        CompareFunction::Never => false,
        CompareFunction::Less => new < stored,
        CompareFunction::Equal => new == stored,
        CompareFunction::LessEqual => new <= stored,
        CompareFunction::Greater => new > stored,
        CompareFunction::NotEqual => new != stored,
        CompareFunction::GreaterEqual => new >= stored,
        CompareFunction::Always => true,
    }
}
