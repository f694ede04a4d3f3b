# Run by tests/support/systemd.py as process 1 of private namespaces: CONSOLE TMPDIR KEPT...
# The machine's files are read-only here, and none of the distribution's units is in sight.
set -e
test $$ = 1
console=$1 outer=$2
shift 2
mount --make-rprivate /
mount -t tmpfs -o mode=755 tmpfs /run
mount -t sysfs -o ro sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -o bind,ro /proc/sys /proc/sys
cd /run
mkdir dev dev/pts dev/shm empty outer kept etc-changes etc-work

for name in null zero random urandom; do
    touch dev/$name
    mount --bind /dev/$name dev/$name
done
touch dev/console
mount --bind "$console" dev/console
mount -t devpts -o newinstance,ptmxmode=666,mode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
mount --rbind dev /dev

mount -o bind,ro "$outer" outer
for folder; do
    mkdir -p "kept$folder"
    mount -o bind,ro "$folder" "kept$folder"
done
mount -t overlay -o lowerdir=/etc,upperdir=etc-changes,workdir=etc-work overlay /etc
for folder in /etc/systemd /home /root /usr/local/share /var; do
    mount -t tmpfs -o mode=755 tmpfs $folder
done
mount -t tmpfs tmpfs /tmp
mkdir -m 1777 /var/tmp
mkdir -p /var/lib /var/cache
ln -s /run /var/run
for folder; do # The project may lie in a folder that has just been covered.
    test -e "$folder" || { mkdir -p "$folder" && mount --bind "kept$folder" "$folder"; }
done
mount -o remount,bind,ro /
ip link set lo up

units=/etc/systemd/system
mkdir -p $units/service.d
printf '[Unit]\nDefaultDependencies=no\n' > $units/rig.target
printf '[Unit]\nDefaultDependencies=no\n[Service]\nStandardOutput=append:/run/services.log\n' \
    > $units/service.d/rig.conf
cd /
exec env -i container=other SYSTEMD_UNIT_PATH=$units SYSTEMD_GENERATOR_PATH=/run/empty \
    SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/run/empty \
    /lib/systemd/systemd --system --unit=rig.target --log-target=console
