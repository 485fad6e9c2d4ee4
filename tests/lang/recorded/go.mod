module record

go 1.23

require github.com/Masterminds/sprig/v3 v3.3.0
