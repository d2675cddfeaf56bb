# The debhelper sequence that dh-sequence-kiln turns on.
use strict;
use warnings;
use Debian::Debhelper::Dh_Lib;

insert_after('dh_install', 'dh_kiln');

1;
