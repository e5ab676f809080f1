# Turns the figures that compare.sh collects into its tables, in Markdown.
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def fixed($digits): (. * pow(10; $digits) | round | tostring) as $text
    | if $digits == 0 then $text
      else ("000"[:[$digits + 1 - ($text | length), 0] | max] + $text) | .[:-$digits] + "." + .[-$digits:] end;
def rate: if . == null then "–" else fixed(if . < 10 then 2 elif . < 100 then 1 else 0 end) end;
def line: "| " + join(" | ") + " |";

[inputs | split("\t")] as $figures
| def runs($who; $what): [$figures[] | select(.[0] == $who and .[1] == $what) | .[2] | tonumber];
  def figure($who; $what): runs($who; $what) | if length == 0 then null else median end;

  # How far the run that is furthest from the median lies from it.
  def spread($who; $what): runs($who; $what)
      | if length < 2 then "–" else median as $middle | (map(. / $middle - 1 | fabs) | max * 100 | fixed(1)) + "%" end;

  # A row is [section, label, our figure, the peer's name, who measured it, its figure, the least ratio].
  # Where nobody is named, the peer is another series of ours through the same interface.
  def cells($who): . as [$_, $_, $ours, $_, $peer, $theirs, $target]
      | figure($who; $ours) as $mine | figure($peer // $who; $theirs) as $other
      | [($mine | rate), ($other | rate),
         if $mine and $other then ($mine / $other | fixed(2)) + (if $mine / $other < $target then " MISSED" else "" end)
         else "–" end,
         spread($who; $ours)];

  def table($title; $who; $rows):
      [$rows[] | select(.[0] as $section | $sections | split(" ") | index($section)) | select(figure($who; .[2]))]
      | select(length > 0)
      | "", $title, "", (["Work", "Peer", "Ours", "Peer's", "Ratio", "Runs within", "Target"] | line),
        "|---|---|---|---|---|---|---|", (.[] | [.[1], .[3] // "–"] + cells($who) + [.[6] // "–" | tostring] | line);

  def gib($name): "\($name) 1073741824";
  def gpu_rows: [
      (["Write", "write", 4, "host_to_device"], ["Read", "read", 2.5, "device_to_host"]
       | . as [$label_, $op, $times, $test] | gib("transfer \($op) ordinary auto") as $auto
       | ["transfer", "\($label_), ordinary memory", $auto, "the driver's call", null, gib("transfer \($op) ordinary"), $times],
         ["transfer", "\($label_), ordinary memory", $auto, "PyTorch", "PyTorch", $op, $times],
         ["transfer", "\($label_), ordinary memory", $auto, "pinned memory", null, gib("transfer \($op) pinned")],
         ["transfer", "\($label_), pinned", gib("transfer \($op) pinned"), "nvbandwidth", "nvbandwidth", "\($test)_memcpy_ce", 0.98],
         ["duplex", "\($label_) in duplex", gib("duplex \($op) in duplex"), "nvbandwidth", "nvbandwidth",
          "\($test)_bidirectional_memcpy_ce", 0.98]),
      ["transfer", "Map device memory for reading", gib("transfer map ordinary (map)")],
      ("driver", "kernel", "auto" | ["device", "Copy, via=\(.)", gib("transfer copy \(.)"), "BabelStream", "BabelStream", "Copy", 0.98]),
      ("Copy", "Triad", "Dot" | ["device", "STREAM \(ascii_downcase)", gib("stream \(ascii_downcase)"), "BabelStream", "BabelStream", ., 0.98]),
      ["device", "Convert i32 to f32", gib("copy convert i32 to f32"), "PyTorch", "PyTorch", "convert"],
      ("driver", "kernel" | ["device", "Fill, via=\(.)", gib("transfer fill \(.)")]),
      (4, 12, 128 | ["device", "Fill, pattern of \(.) B", gib("transfer fill auto \(.)B"), "cuMemsetD8", "cuda",
                     gib("transfer fill driver 1B"), 0.98])];
  def cpu_rows: [
      ["cpu", "Host copy", gib("transfer copy auto"), "memcpy", null, gib("transfer copy driver"), 1],
      ["cpu", "Host fill", gib("transfer fill auto 4B"), "memset", null, gib("transfer fill driver 1B"), 1],
      ["cpu", "PoCL write", "transfer write ordinary auto 536870912", "clpeak", "clpeak", "enqueueWriteBuffer", 1],
      ["cpu", "PoCL read", "transfer read ordinary auto 536870912", "clpeak", "clpeak", "enqueueReadBuffer", 1],
      ["cpu", "PoCL kernel that reads (dot)", "stream dot 268435456", "clpeak", "clpeak", "global", 1]];

  "", "In GB/s, as medians of the rounds. Work within a device counts the bytes read plus those written.",
  table("Through CUDA, at 1 GiB unless the row says otherwise"; "cuda"; gpu_rows),
  table("Through NVIDIA's OpenCL"; "opencl"; gpu_rows),
  table("On the CPU"; "cpu"; cpu_rows)
