//! The model file. Its length and checksum are put right first, so that the decoder and its checks are reached.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    voltrain_fuzz::use_one_thread();
    let mut bytes = bytes.to_vec();
    if let Some((header, body)) = bytes.split_first_chunk_mut::<24>() {
        header[12..16].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        header[16..].copy_from_slice(&(24 + body.len() as u64).to_le_bytes());
    }
    if let Ok(model) = voltrain::Model::from_bytes(&bytes) {
        voltrain_fuzz::check_model(&model);
    }
});
