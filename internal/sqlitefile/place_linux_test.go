package sqlitefile

import "testing"

func TestNetworkMountsAreDetected(t *testing.T) {
	const mounts = `22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw
40 22 0:51 / /mnt/team\040-\040share rw shared:7 master:2 - nfs4 files:/export rw,vers=4.2
41 22 0:52 / /mnt/remote rw - fuse.sshfs me@files: rw
42 22 0:53 / /mnt/secret rw - fuse.gocryptfs /cipher rw
43 22 0:5 / /mnt/nfs rw - tmpfs nfs rw
`
	for device, want := range map[string]string{"8:1": "", "0:51": "nfs4", "0:52": "fuse.sshfs", "0:53": "", "0:5": "", "0:99": ""} {
		if got := networkMount(mounts, device); got != want {
			t.Errorf("the device %s is taken for %q, want %q", device, got, want)
		}
	}
}
