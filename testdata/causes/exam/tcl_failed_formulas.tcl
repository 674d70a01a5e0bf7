# A host on Debian's Tcl (stripped) evaluates each formula in a new safe interpreter, and deletes it only when the
# formula succeeds. The others stay, in the blocks of Tcl's own allocator. The table of rates is the decoy.
# needs: tcl8.6
# run: exec tclsh8.6 "$SRC" "$TRUTH"
set cause {sandbox\d*|(?i:(child|slave|safe|tcl)[ _]?interp)|Tcl_Create(Interp|Slave|Child)|\bInterp\b|\binterpreters\b}

proc anonymous_bytes {} {
    set status [open /proc/self/status]
    regexp {RssAnon:\s+(\d+)} [read $status] -> kib
    close $status
    return [expr {1024 * $kib}]
}

proc evaluate {number formula} {
    set child [interp create -safe sandbox$number]
    $child eval [list set rate $::rates(route$number)]
    set result [$child eval [list expr $formula]]
    interp delete $child
    return $result
}

for {set n 0} {$n < 30000} {incr n} {
    set rates(route$n) [expr {$n + 100}]
}

set before [anonymous_bytes]
for {set n 0} {$n < 400} {incr n} {
    catch {evaluate $n "\$rate / [expr {$n % 2}]"}
}
set truth [open [lindex $argv 0] w]
puts $truth [join [list cause $cause [expr {[anonymous_bytes] - $before}] 25] \t]
close $truth
puts ready
flush stdout
read stdin
