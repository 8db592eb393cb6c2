//! CSV output and atomic files.

use std::{fs, io};

use voltrain_io::{Cells, ensure_not_input, ensure_writable, write_atomic, write_csv};

use crate::{assert_says, names, read};

#[test]
fn text_stays_text_in_a_spreadsheet() {
    let headings = ["=1+1", "-V", "a,\"b\"", "x;@y"];
    let columns = [Cells::Numbers(&[1.0]), Cells::Numbers(&[-0.5]), Cells::Numbers(&[1e300]), Cells::Text(&["+A1"])];
    let mut csv = Vec::new();
    write_csv(&mut csv, &headings, &columns).unwrap();
    assert_eq!(String::from_utf8_lossy(&csv), "'=1+1,'-V,\"a,\"\"b\"\"\",\"x;'@y\"\n1,-0.5,1e+300,'+A1\n");
    assert_eq!(names(&read(csv))[..3], headings[..3]);
}

#[test]
fn many_rows_keep_their_order_and_uneven_columns_are_refused() {
    let values: Vec<f64> = (0..300_001).map(|row| f64::from(row) / 7.0).collect();
    let mut csv = Vec::new();
    write_csv(&mut csv, &["u"], &[Cells::Numbers(&values)]).unwrap();
    assert!(read(csv).columns()[0].values() == values);
    let uneven = write_csv(io::sink(), &["u", "y"], &[Cells::Numbers(&values), Cells::Numbers(&[])]);
    assert_eq!(uneven.unwrap_err().kind(), io::ErrorKind::InvalidInput);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_litter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    write_atomic(&path, |out| out.write_all(b"old")).unwrap();
    let failed = write_atomic(&path, |out| out.write_all(&[0; 100_000]).and(Err(io::Error::other("disk full"))));
    assert_says(failed, &["out.csv", "disk full"]);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn what_cannot_be_written_is_refused_and_nothing_changes() {
    let folder = tempfile::tempdir().unwrap();
    let locked = folder.path().join("locked.csv");
    fs::write(&locked, "old").unwrap();
    let mut permissions = fs::metadata(&locked).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&locked, permissions).unwrap();
    for (path, reason) in [(locked.clone(), "read-only"), (folder.path().join("nowhere/out.csv"), "no folder")] {
        assert_says(ensure_writable(&path), &[reason]);
        assert_says(write_atomic(&path, |out| out.write_all(b"new")), &[reason]);
    }
    ensure_writable(folder.path().join("new.csv")).unwrap();
    assert_eq!(fs::read(&locked).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn the_owner_is_kept() {
    use std::os::unix::fs::{MetadataExt, chown};

    let file = tempfile::NamedTempFile::new().unwrap();
    // Only root may give a file away; for anyone else the owner to keep is their own.
    let _ = chown(&file, Some(1), Some(1));
    let owner = || fs::metadata(&file).map(|metadata| (metadata.uid(), metadata.gid())).unwrap();
    let before = owner();
    write_atomic(&file, |out| out.write_all(b"new")).unwrap();
    assert_eq!(owner(), before);
}

#[cfg(unix)]
#[test]
fn links_permissions_and_devices() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [plain, target, link] = ["plain", "target", "link"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    symlink("target", &link).unwrap();
    write_atomic(&link, |out| out.write_all(b"one")).unwrap();
    assert_eq!(mode(&target), mode(&plain));

    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    write_atomic(&link, |out| out.write_all(b"two")).unwrap();
    assert!(link.is_symlink());
    assert_eq!((fs::read(&target).unwrap(), mode(&target)), (b"two".to_vec(), 0o640));
    write_atomic("/dev/null", |out| out.write_all(b"gone")).unwrap();

    assert_says(ensure_not_input(&link, &[&plain, &target]), &["overwrite the input", "target"]);
    ensure_not_input(&link, &[&plain]).unwrap();
    ensure_not_input(folder.path().join("new"), &[&plain]).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_descriptor_that_points_at_a_file_is_appended_to() {
    use std::os::fd::AsRawFd;

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "log\n").unwrap();
    write_atomic(format!("/dev/fd/{}", file.as_raw_fd()), |out| out.write_all(b"more\n")).unwrap();
    assert_eq!(fs::read(&file).unwrap(), b"log\nmore\n");
}
