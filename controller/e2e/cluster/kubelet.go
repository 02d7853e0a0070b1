//go:build e2e

package cluster

func (c *Cluster) startKubelet() (err error) {
	c.kubelet, err = c.spawn("kubelet", "--config=kubelet.yaml", "--kubeconfig=kubelet.kubeconfig", "--root-dir="+c.Dir+"/kubelet",
		"--cert-dir=kubelet/pki", "--hostname-override="+Node, "--node-ip="+NodeIP)
	return err
}

// RestartKubelet kills the kubelet and starts another, which finds the containers still running. It does not wait for that.
func (c *Cluster) RestartKubelet() error {
	if err := c.kubelet.Process.Kill(); err != nil {
		return err
	}
	_ = c.kubelet.Wait()
	return c.startKubelet()
}
