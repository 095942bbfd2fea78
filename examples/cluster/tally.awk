# Reads the receipts as redis-cli prints them, five lines each: the id, which
# begins with the time in ms, and the fields "number" and "attempt".
# Takes the variables jobs and killed_ms. Fails if a job has no receipt.
NR % 5 == 1 { split($0, id, "-") }
NR % 5 == 3 { repeated += receipts[$0]++ > 0 }
NR % 5 == 0 && $0 > 1 { recovered_ms = id[1] - killed_ms }

END {
  for (number = 1; number <= jobs; number++)
    done += number in receipts
  printf "%d jobs done, %d lost, %d repeated; recovered in %.2f s\n",
    done, jobs - done, repeated, recovered_ms / 1000
  exit done < jobs
}
