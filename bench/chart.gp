# usage: gnuplot -c chart.gp CSV PNG
# One line for each row that has peers: a peer's time as a multiple of uvsched's.
set datafile separator ","

# Gives: line, label, peer, ratio. Lateness can be negative, so has no ratio.
# Node.js without the launcher uses libuv's pool, and so gets libuv's mark.
points = "< awk -F, -v OFS=, '$4 == 1 && $9 > 0 && $1 !~ /^lateness/ {" \
  . " row = $1 substr($2, 3); if (row != last) n++; last = row;" \
  . " sub(/^node$/, \"uv_fs\", $3); print n, row, $3, $9 }' " . ARG1
lines = int(system(points[3:] . " | tail -n 1 | cut -d, -f1 | grep . || echo 0"))
if (lines == 0) { exit }

set terminal pngcairo noenhanced size 960, 170 + 24 * lines font "sans,11"
set output ARG2
set title "A peer's time as a multiple of uvsched's; in the red, the peer wins"
set key below horizontal reverse Left samplen 1
set rmargin 5
set logscale x
set format x "%g×"
set yrange [lines + 0.7:0.3]
set ytics scale 0
set grid xtics ytics linetype 1 linecolor "#dddddd"
set object rectangle from graph 0, graph 0 to first 1, graph 1 behind \
  fillcolor "#fdeaea" fillstyle solid noborder
set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 2

# libuv's contestants share a mark, as no row has two of them.
peers = "uv_ plain GLib Asio TBB libevent"
names = "libuv plain GLib Asio TBB libevent"
colors = "#0072b2 #e69f00 #009e73 #cc79a7 #d55e00 #555555"
marks = "7 5 9 11 13 15"
# The first plot labels the lines, and keeps the red band in view.
plot points using (0.5):1:ytic(2) with dots linecolor "#dddddd" notitle, \
  for [i = 1:words(peers)] points \
    using (strstrt(strcol(3), word(peers, i)) == 1 ? $4 : NaN):1 \
    with points pointtype int(word(marks, i)) pointsize 1.4 \
    linecolor rgb word(colors, i) title word(names, i)
