# Prints the code block of the manual that needs the addon.
/^```c mpi$/,/^```$/ {
    /^```/!p
}
