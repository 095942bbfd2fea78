# Reads `nm -Ag` of lib/'s object files, each named as its source is, and fails
# on a cycle of calls between folders or among more than three files.
function folder_of(file) {
  sub(/\/[^\/]*$/, "", file)
  return file
}

function report_cycles(nodes, reaches, most, what,    via, from, to, size, cycle, seen) {
  for (via in nodes)
    for (from in nodes)
      if ((from, via) in reaches)
        for (to in nodes)
          if ((via, to) in reaches)
            reaches[from, to]

  for (from in nodes) {
    if (from in seen)
      continue
    size = 0
    cycle = ""
    for (to in nodes) {
      if ((from, to) in reaches && (to, from) in reaches) {
        seen[to]
        size++
        cycle = cycle " " to
      }
    }
    if (size > most) {
      print "These " what " call each other in a cycle:" cycle
      failed = 1
    }
  }
}

{
  file = $1
  sub(/\.o:.*/, "", file)
  sub(/CMakeFiles\/[^\/]*\//, "", file)
  files[file]
  folders[folder_of(file)]
  if ($(NF - 1) == "U")
    uses[file, $NF]
  else
    defined_in[$NF] = file
}

END {
  for (use in uses) {
    split(use, pair, SUBSEP)
    if (pair[2] in defined_in) {
      file_calls[pair[1], defined_in[pair[2]]]
      folder_calls[folder_of(pair[1]), folder_of(defined_in[pair[2]])]
    }
  }
  report_cycles(folders, folder_calls, 1, "folders")
  report_cycles(files, file_calls, 3, "files")
  exit failed || NR == 0
}
