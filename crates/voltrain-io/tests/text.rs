//! Text files as people and instruments save them give the same numbers as a clean one.

use voltrain_io::{ColumnKind, Format, ReadOptions, read_bytes};

use crate::{assert_notes, assert_says, names, read, take};

const EXPECTED: [f64; 6] = [0.5, -1.0, 2.0, 1200.25, 3.0, 4.5];

#[track_caller]
fn assert_reads(file: impl AsRef<[u8]>, wanted: &str) {
    let shown = String::from_utf8_lossy(file.as_ref()).into_owned();
    let values = read_bytes(file.as_ref(), &ReadOptions::default()).and_then(|table| take(&table, wanted));
    assert_eq!(values.map_err(|error| error.to_string()), Ok(EXPECTED.to_vec()), "{shown}");
}

#[test]
fn delimiters_and_numbers() {
    for file in [
        "u,y\n0.5,1200.25\n-1,3\n2,4.5",
        "u;y\n0,5;1200,25\n-1;3\n2;4,5\n",
        "u;y\n0,5;1.200,25\n−1;3\n2;4,5\n",
        "u;y\n0,5;1\u{a0}200,25\n-1;3\n2;4,5\n",
        "u;y\n0.5;1'200.25\n-1;3\n2;4.5\n",
        "u\ty\n0,5\t1200,25\n-1\t3\n2\t4,5\n",
        "u|y\n0.5|1200.25\n-1|3\n2|4.5\n",
        "  u    y\n  0.5  1.20025D+03\n -1\t 3 \n +2   45e-1\n",
        "u y\n0,5 1200,25\n-1,0 3,0\n2,0 4,5\n",
        "u , y\n0.5 ,1200.25\n-1 ,3\n2 ,4.5\n",
        "u,\ty\n0.5,\t1200.25\n-1,\t3\n2,\t4.5\n",
        "\"u\",\"y\"\n\"0.5\",\"1,200.25\"\n\"-1\",\"3\"\n\"2\",\"4.5\"\n",
        "u,y\n\"0,5\",\"1200,25\"\n-1,3\n2,\"4,5\"\n",
        "u,y,\n0.5,1200.25,\n\n-1,3,\n  \n2,4.5,\n,,\n,,\n\n",
        "u,y,,\n0.5,1200.25,,\n-1,3,mean,7.5\n2,4.5,,\n",
        "u,y\r0.5,1200.25\r\n-1,3\r\r\n2,4.5\n\x1a",
    ] {
        assert_reads(file, "u,y");
    }
}

#[test]
fn what_stands_above_and_below_the_data() {
    for (above, below) in [
        ("Bench run 7\n\nu,y\n", ""),
        ("Bench run,\n,\nu,y\n", ""),
        ("sep=,\nu,y\n", ""),
        ("Rate,1000\nDate,2024-01-05\nOperator,\"Doe, J\"\nu,y\n", ""),
        ("1000,\nu,y\n", ""),
        ("u,y\nV,mm\n", ""),
        ("u,y\n[widgets],[gadgets]\n\n", ""),
        ("u,y\nwidgets,gadgets\n", ""),
        ("Input,Output\nu,y\n", ""),
        ("u,y\n---,---\n", ""),
        ("\"u\n(V)\",y [m]\n", ""),
        ("# made today\n# u,y\n", "# the end\n"),
        ("# u y\n", ""),
        ("```csv\nu,y\n", "```\n"),
        ("u,y\n", "\nTotal,1207.75\nEnd of file\n"),
    ] {
        assert_reads(format!("{above}0.5,1200.25\n-1,3\n2,4.5\n{below}"), "u,y");
    }
    assert_reads("Drive in (V)   Level out (m)\n0.5 1200.25\n-1 3\n2 4.5\n", "drive in,level out");
    assert_reads(
        "time u y\n2024-01-05 10:00:00 0.5 1200.25\n2024-01-05 10:00:01 -1 3\n2024-01-05 10:00:02 2 4.5\n",
        "u,y",
    );
    assert_reads("Input,Output\nV,A\n0.5,1200.25\n-1,3\n2,4.5\n", "V,A");
    assert_reads("a,v\nV,A\n1200.25,0.5\n3,-1\n4.5,2\n", "V,A");
    assert_reads("n,k,u,y\nTS,RN,mV,Deg C\n,,Smp,Avg\n0,0,0.5,1200.25\n1,1,-1,3\n2,2,2,4.5\n", "u,y");
    assert_reads("% u (V) y (m)\n0.5 1200.25\n-1 3\n2 4.5\n", "u,y");
    assert_reads("\"u\",\"y\"\n\"1\",0.5,1200.25\n\"2\",-1,3\n\"3\",2,4.5\n", "u,y");
}

#[test]
fn files_without_names_keep_their_first_row() {
    for above in ["", "Bench run\n", "3\n", "# just a remark\n"] {
        assert_reads(format!("{above}0.5,1200.25\n-1,3\n2,4.5\n"), "1,column2");
    }
    assert_eq!(take(&read("1,5\n2,05\n"), "1").unwrap(), [1.5, 2.05]);
    assert_eq!(take(&read("u\n1,5\n2,5\n3\n"), "u").unwrap(), [1.5, 2.5, 3.0]);
    assert_eq!(take(&read("u\n1,5\n2\n3\n4\n5\n6,25\n7\n"), "u").unwrap(), [1.5, 2.0, 3.0, 4.0, 5.0, 6.25, 7.0]);
    assert_eq!(take(&read("on,y\nTRUE,1.5\nfalse,2\n"), "on").unwrap(), [1.0, 0.0]);
    assert_eq!(take(&read("u,y\n1,5\n2,5\n"), "u,y").unwrap(), [1.0, 2.0, 5.0, 5.0]);
}

#[test]
fn encodings() {
    let file = "u\tµ\r\n0.5\t1200.25\r\n-1\t3\r\n2\t4.5\r\n";
    let marked = format!("\u{feff}{file}");
    assert_reads(&marked, "u,µ");
    assert_reads(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "u,µ");
    assert_reads(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), "u,µ");

    let latin: Vec<u8> = file.chars().map(|c| c as u8).collect();
    assert_reads(&latin, "u,2");
    assert_notes(&read(&latin), "--encoding");
    let options = ReadOptions { encoding: "windows-1252".parse().ok(), ..Default::default() };
    assert_eq!(names(&read_bytes(&latin, &options).unwrap()), ["u", "µ"]);
}

#[test]
fn dates_text_scalars_and_units() {
    let table = read(
        "When (UTC+01:00),u (V),remark,Ts,spare\n2024-01-05 10:00:00,1,\"a, \"\"b\"\"\nc\",4,\n\
         2024-01-05 10:00:04,2,ok,,\n2024-01-05 10:00:08,3,,,\n",
    );
    let kinds: Vec<_> = table.columns().iter().map(|column| column.kind()).collect();
    assert_eq!(kinds, [ColumnKind::Date, ColumnKind::Signal, ColumnKind::Text, ColumnKind::Scalar, ColumnKind::Empty]);
    assert_eq!(table.columns()[1].unit(), Some("V"));
    assert_eq!(table.columns()[3].values(), [4.0]);
    assert_eq!(table.notes(), [""; 0]);
    assert_says(take(&table, "when"), &["dates or times"]);
    assert_says(take(&table, "remark"), &["holds text", "line 2"]);
    assert_says(take(&table, "spare"), &["no values"]);
    let [spare] =
        table.clone().take([&table.select(&["spare"]).unwrap().allow_missing()], voltrain_io::Rows::ALL).unwrap();
    assert!(spare.rows > 0 && spare.values.iter().all(|value| value.is_nan()));
}

#[test]
fn oscilloscope_headings() {
    let numbered = read("x-axis,1,2\nsecond,Volt,Volt\n0,0.5,1200.25\n1,-1,3\n2,2,4.5\n");
    assert_eq!(names(&numbered), ["x-axis", "ch1", "ch2"]);
    assert_says(take(&numbered, "1"), &["`x-axis`", "`ch1`"]);
    assert_reads("x-axis,1,2\n0,0.5,1200.25\n1,-1,3\n2,2,4.5\n", "ch1,ch2");
    assert_reads(",0,1\n0,0.5,1200.25\n1,-1,3\n2,2,4.5\n", "ch0,ch1");
    assert_reads("Length,3,,0.5,1200.25\nSource,CH1,,-1,3\n,,,2,4.5\n", "4,5");

    let stepped = read("X,CH1,Start,Increment,\nSequence,Volt,-3e-7,5e-10\n0,3.5,\n1,4.5,\n");
    assert_eq!(take(&stepped, "CH1").unwrap(), [3.5, 4.5]);
    assert_eq!(take(&stepped, "Increment").unwrap(), [5e-10]);
}

#[test]
fn labview_segments_are_joined() {
    let segment =
        "\t\nChannels\t2\t\nY_Unit_Label\tN\tm\nX0\t0,0\t0,0\n***End_of_Header***\t\nX_Value\tu\ty\tComment\n";
    let file = format!(
        "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t,\n***End_of_Header***\t\n\
         {segment}\t0,5\t1200,25\tfirst\n\t-1\t3\n{segment}\t2\t4,5\n"
    );
    assert_reads(&file, "u,y");
    assert_reads(file.replace(',', ".").replace('\t', ","), "u,y");
    let table = read(&file);
    assert_eq!((table.format(), table.columns()[2].unit()), (Format::LabView, Some("m")));
    assert_notes(&table, "segments");
    let changed = file.replacen("\tu\ty", "\ty\tu", 1);
    assert_says(read_bytes(changed.as_bytes(), &ReadOptions::default()), &["other channels"]);
}

#[test]
fn faults_in_a_time_column_are_noted() {
    let notes = |times: &str| read(format!("time,u\n{}", times.replace(' ', ",1.5\n") + ",1.5\n")).notes().join("\n");
    assert_eq!(notes("0 0.1 0.2 0.3 0.4"), "");
    assert_eq!(notes("23:59:58 23:59:59 00:00:00 00:00:01"), "");
    assert_eq!(notes("2024-02-28 2024-02-29 2024-03-01 2024-03-02"), "");
    assert!(notes("0 0.1 0.2 0.5 0.6").contains("has gaps (1 in all): the step to line 5 (row 3) is 0.3 where 0.1"));
    assert!(notes("10:00:00.5 10:00:01.0 10:00:01.5 10:00:03.0").contains("has gaps"));
    assert!(notes("0 1 2 2 3").contains("repeats"));
    assert!(notes("0 1 2 3.3 4.3").contains("unevenly"));
    assert!(notes("4 3 2 1").contains("backwards"));
    assert_eq!(read("T,u\n20,1.5\n23,1.5\n21,1.5\n22,1.5\n").notes(), [""; 0], "a temperature is no time");
}
